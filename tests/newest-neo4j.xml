<!-- The server of `make prove-newest`. Try another with ARGS=-Dneo4j=2026.08.1. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId>
  <artifactId>newest-neo4j</artifactId>
  <version>0</version>
  <properties>
    <neo4j>2026.10.2</neo4j>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>${neo4j}</version>
      <exclusions>
        <!-- Only neo4j-admin's bulk import reads Parquet. -->
        <exclusion>
          <groupId>blue.strategic.parquet</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>

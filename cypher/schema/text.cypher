// Raw Lucene queries. They are rare, so they wait for this index and commits do not.
CREATE FULLTEXT INDEX substrate_text IF NOT EXISTS
FOR (n:EntityVersion) ON EACH [n.name, n.description]
OPTIONS {indexConfig: {`fulltext.eventually_consistent`: true}}

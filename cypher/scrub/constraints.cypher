// The statements that make every constraint again.
SHOW CONSTRAINTS YIELD createStatement
RETURN createStatement AS text

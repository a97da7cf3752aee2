// Keyword search. The terms come ready from model/terms.py.
CREATE FULLTEXT INDEX substrate_terms IF NOT EXISTS
FOR (n:EntityVersion|_Name) ON EACH [n.scope, n.name_terms, n.terms, n.inflections]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}

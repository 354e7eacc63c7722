from bagwise.findings.claims import Claims as Claims

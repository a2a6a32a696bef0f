"""Health checks. Each module checks one subject and yields Findings, and `checks` runs them."""

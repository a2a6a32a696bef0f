"""Health checks. Each yields Findings, which `pulse doctor`, `pulse status` and the dashboard show."""

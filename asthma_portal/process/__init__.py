"""How a process finds its installation, logs, keeps scratch files, reports and stops."""

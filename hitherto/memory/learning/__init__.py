"""Learning from answers: their traces, feedback on them, and the playbooks of lessons."""

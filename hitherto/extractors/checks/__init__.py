"""What code does with proposals before they are claims."""

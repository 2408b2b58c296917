"""A pilot, and further rounds under a revised guideline."""

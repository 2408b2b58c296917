"""What an expert sees, in a packet of cases or in a study."""

"""What every feature of the lead rests on: settings, an item's history, routing and labels."""

"""From the files that users have to fixes, bursts and labels."""

"""What the host has done to a store since the user last looked."""

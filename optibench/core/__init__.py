"""What every algorithm and problem is built on."""

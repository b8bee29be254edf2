"""Find algorithms and problems, plan the runs, execute them and store them."""

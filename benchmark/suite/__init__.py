"""Running the cases in turns, and making tables and plots of them."""

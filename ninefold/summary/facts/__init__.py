"""What a history holds, found by code. The summariser writes these down and the check looks for them."""

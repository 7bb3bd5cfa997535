"""What serves the models: finding their parameters, naming things, checking data, predicting."""

"""The state of the inspector, and of the Findings, Activity, Forecast and Prompt budget panels."""

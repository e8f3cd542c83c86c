"""Publishing, the serving log and experiment arms."""

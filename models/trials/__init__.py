"""What contact does, as learnt from a randomised trial or from a campaign's own control arms."""

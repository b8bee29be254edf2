def granular() -> None:
    raise NotImplementedError

def listing() -> None:
    raise NotImplementedError

__all__ = ['ttypes', 'constants', 'TableService']

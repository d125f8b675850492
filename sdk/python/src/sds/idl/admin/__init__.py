__all__ = ['ttypes', 'constants', 'AdminService']

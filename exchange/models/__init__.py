"""Who may call a program from outside, and through which interfaces."""

from exchange.models.callers import Caller, Token
from exchange.models.cds import Ehr, ShownCard, UsedJwt
from exchange.models.switches import Interface, Switch

__all__ = ["Caller", "Ehr", "Interface", "ShownCard", "Switch", "Token", "UsedJwt"]

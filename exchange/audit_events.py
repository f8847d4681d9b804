"""What the audit log says of interfaces and their callers."""

from django.db import models


class ExchangeEvent(models.TextChoices):
    TURNED_ON = "exchange.turned_on", "Turned an interface on"
    TURNED_OFF = "exchange.turned_off", "Turned an interface off"
    TOKEN_MADE = "exchange.token_made", "Made a token"
    TOKEN_REVOKED = "exchange.token_revoked", "Revoked a token"

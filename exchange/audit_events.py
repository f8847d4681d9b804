"""What the audit log says of interfaces and their callers."""

from django.db import models


class ExchangeEvent(models.TextChoices):
    TURNED_ON = "exchange.turned_on", "Turned an interface on"
    TURNED_OFF = "exchange.turned_off", "Turned an interface off"
    TOKEN_MADE = "exchange.token_made", "Made a token"
    TOKEN_REVOKED = "exchange.token_revoked", "Revoked a token"
    EHR_SETTINGS_SAVED = "exchange.ehr_settings_saved", "Saved the EHR settings"
    EHR_REGISTERED = "exchange.ehr_registered", "Registered an EHR's keys"
    EHR_REMOVED = "exchange.ehr_removed", "Removed an EHR"
    CARD_ACCEPTED = "exchange.card_accepted", "Accepted a card in the EHR"

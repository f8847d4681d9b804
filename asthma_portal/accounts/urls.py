"""Only the parts of django-allauth that are in use. Sign-up and all that needs email stay out."""

from allauth.account import urls as account
from allauth.socialaccount import urls as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path

from asthma_portal.accounts.views import session

IN_USE = {
    "account_login",
    "account_logout",
    "account_inactive",
    "account_reauthenticate",
    "account_change_password",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
    "socialaccount_login_cancelled",
}

urlpatterns = [
    *(route for route in account.urlpatterns + social.urlpatterns if route.name in IN_USE),
    path("2fa/", include("allauth.mfa.urls")),
    path("oidc/<slug:provider_id>/login/", oidc.login, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("session/", session, name="session"),
]

"""Only the parts of django-allauth that are in use. Sign-up and all that needs email stay out."""

from allauth.account import urls as account
from allauth.socialaccount import urls as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path
from django.views.generic import TemplateView

from asthma_portal.accounts.views import provider_may_fail, session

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

login, callback = provider_may_fail(oidc.login), provider_may_fail(oidc.callback)
signed_in = TemplateView.as_view(template_name="account/signed_in.html")
no_password = TemplateView.as_view(template_name="account/no_password.html")

urlpatterns = [
    *(route for route in account.urlpatterns + social.urlpatterns if route.name in IN_USE),
    path("2fa/", include("allauth.mfa.urls")),
    path("oidc/<slug:provider_id>/login/", login, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", callback, name="openid_connect_callback"),
    path("session/", session, name="session"),
    path("signed-in/", signed_in, name="signed_in"),
    # allauth sends a user who has no password here from Change password.
    path("password/none/", no_password, name="account_set_password"),
]

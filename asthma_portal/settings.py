"""Settings. Each default is safe, and docs/deployment.md lists what the environment can change."""

import os
from pathlib import Path
from urllib.parse import quote

import django_stubs_ext
from csp.constants import NONE, SELF

from asthma_portal import caching
from asthma_portal.process import environment as env
from asthma_portal.process.installation import data_dir, private_database, secret_key

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA_DIR = data_dir()

INSTALLED_APPS = [
    "asthma_portal.pages",
    "asthma_portal.programs",
    "asthma_portal.audit",
    "asthma_portal.files",
    "asthma_portal.jobs",
    "cohorts",
    "scoring",
    "curation",
    "care",
    "exchange",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "csp",
    "django_htmx",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "asthma_portal.pages.middleware.never_stored",
    "asthma_portal.jobs.health.answer_health",
    "exchange.middleware.answer_machines",
    "asthma_portal.pages.submissions.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "asthma_portal.accounts.middleware.idle_timeout",
    "asthma_portal.accounts.middleware.require_totp",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "asthma_portal.files.middleware.NameDamagedFiles",
]

# Pages
ROOT_URLCONF = "asthma_portal.urls"
WSGI_APPLICATION = "asthma_portal.wsgi.application"
WEB_PROCESSES = env.count("WEB_PROCESSES", default=min(max(os.cpu_count() or 2, 2), 4))
WEB_THREADS = env.count("WEB_THREADS", default=4)
TIME_ZONE = env.time_zone("TIME_ZONE", default="UTC")
USE_I18N = False
FORM_RENDERER = "asthma_portal.pages.forms.BootstrapRenderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000  # A wide table's form has several fields for each column.
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "asthma_portal.pages.templatetags.portal",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "asthma_portal.pages.navigation.navigation",
                "care.views.results.slips",
            ],
        },
    }
]

# Data
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASE = env.database("DATABASE_URL", default="sqlite://")
if "sqlite" in DATABASE["ENGINE"]:
    DATABASE["NAME"] = private_database("portal")
    DATABASE["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    DATABASE["OPTIONS"] = {"connect_timeout": 5, **DATABASE.get("OPTIONS", {})}
DATABASES = {"default": {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **DATABASE}}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
caching.most_bytes = 1e6 * env.number("CACHE_MB", default=caching.DEFAULT_MB)
MEDIA_ROOT = env.text("FILES_DIR", default=str(DATA_DIR / "files"))
STORAGES = {
    "default": {"BACKEND": "asthma_portal.files.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_HANDLERS = ["asthma_portal.files.uploads.UnnamedFileUploadHandler"]
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

# The patients that the audit log is searched by.
AUDIT_PATIENT_MODEL = "cohorts.Patient"

# Jobs. Each kind names its handler and its queue; short jobs never wait behind long ones.
JOB_KINDS = {
    "cohorts.preview": ("Preview a table", "cohorts.uploads.jobs.preview_table", "short"),
    "cohorts.import": ("Import a table", "cohorts.uploads.jobs.import_table", "short"),
    "cohorts.omop": ("Build a cohort from records", "cohorts.from_records.jobs.build", "long"),
    "cohorts.batch": ("Compute a batch of patients", "cohorts.from_records.jobs.compute", "long"),
    "scoring.analyze": ("Run an analysis", "scoring.jobs.analyses.analyze", "long"),
    "scoring.make_bundle": ("Make a site bundle", "scoring.jobs.bundles.make_bundle", "long"),
    "scoring.mine_shard": ("Mine a share of the rules", "scoring.jobs.analyses.mine_shard", "long"),
    "care.build_worklist": ("Build the worklist", "care.jobs.build_worklist", "short"),
    "care.refresh": ("Refresh the worklist", "care.jobs.refresh", "short"),
    "care.export": ("Export a list", "care.actions.exports.write_export", "short"),
    "care.undo_refresh": ("Undo a refresh", "care.jobs.undo_refresh", "short"),
}
JOB_LEASE_SECONDS = env.number("JOB_LEASE_SECONDS", default=60)
CELERY_BROKER_URL = env.text("CELERY_BROKER_URL") or (
    f"sqla+sqlite:///{quote(str(private_database('broker')))}"
)

# Logs
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "private": {
            "class": "asthma_portal.process.logs.PrivateFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}

# Transport
SECRET_KEY = env.text("SECRET_KEY") or secret_key()
PORTAL_URL = env.web_address("PORTAL_URL", default="https://localhost")
ALLOWED_HOSTS = [PORTAL_URL.hostname, "localhost", "127.0.0.1"]
CSRF_TRUSTED_ORIGINS = [f"{PORTAL_URL.scheme}://{PORTAL_URL.netloc}"]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PORTAL_URL.scheme == "https"
SECURE_REDIRECT_EXEMPT = ["^health$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],  # Bootstrap's icons and the TOTP code are data: images.
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# Other systems
API_REQUESTS_PER_MINUTE = env.number("API_REQUESTS_PER_MINUTE", default=3_000)

# Sign-in
AUTH_USER_MODEL = "programs.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = round(60 * env.number("IDLE_MINUTES", default=30))
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in [
        ("MinimumLength", {"min_length": 12}),
        ("CommonPassword", {}),
        ("NumericPassword", {}),
        ("UserAttributeSimilarity", {}),
    ]
]
PASSWORD_RESET_TIMEOUT = 3 * 24 * 3600
REQUIRE_TOTP = env.flag("REQUIRE_TOTP")
ACCOUNT_ADAPTER = "asthma_portal.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_SIGNUP_ENABLED = False
# A whole hospital may share one address, so failures count against the account alone.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "5/15m/key", "reset_password_from_key": None}
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_FORMS = {
    "authenticate": "asthma_portal.accounts.forms.AuthenticateForm",
    "reauthenticate": "asthma_portal.accounts.forms.ReauthenticateForm",
}
MFA_TOTP_ISSUER = "Asthma Portal"
MFA_TOTP_TOLERANCE = 1

# Single sign-on
OIDC_USERNAME_CLAIM = env.text("OIDC_USERNAME_CLAIM", default="preferred_username")
SOCIALACCOUNT_ADAPTER = "asthma_portal.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # form-action would stop a form's redirect to the provider.
if env.text("OIDC_SERVER_URL"):
    OIDC = {
        "provider_id": "sso",
        "name": "single sign-on",
        "client_id": env.required("OIDC_CLIENT_ID"),
        "secret": env.required("OIDC_CLIENT_SECRET"),
        "settings": {"server_url": env.text("OIDC_SERVER_URL").rstrip("/")},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [OIDC], "OAUTH_PKCE_ENABLED": True}}

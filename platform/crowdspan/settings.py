"""Settings. Everything that an operator may change is an environment variable."""

import os
import re
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from crowdspan import cluster
from crowdspan.home import secret_key
from crowdspan.variables import malformed, read, split_url, switch

PACKAGE = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them on top.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1]

HOME = Path(read("CROWDSPAN_HOME") or "~/.crowdspan").expanduser().resolve()
_given_key = os.environ.get("CROWDSPAN_SECRET_KEY")
SECRET_KEY = _given_key or secret_key(HOME)
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
DEBUG = switch("CROWDSPAN_DEBUG")

# `serve` sets this to its model process's socket. Without one, a model loads in this process.
MODEL_SOCKET: str | None = None
HTTP_THREADS = 16
# Hugging Face names or folders that the pages and the API may train with.
ENCODERS = [name.strip() for name in read("CROWDSPAN_ENCODERS").split(",") if name.strip()]

PUBLIC_URL = read("CROWDSPAN_URL").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    _url = split_url("CROWDSPAN_URL", PUBLIC_URL, ("http", "https"))
    if not _url.hostname or _url.path or _url.query or _url.username:
        raise malformed("CROWDSPAN_URL")
    ALLOWED_HOSTS.append(f"[{_url.hostname}]" if ":" in _url.hostname else _url.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
HTTPS = urlsplit(PUBLIC_URL).scheme == "https"
if HTTPS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 24 * 3600, True
    # HSTS preloading binds a whole domain in every browser, so only its owner can ask for it.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Whose X-Forwarded-For and X-Forwarded-Proto are believed. With https there must be a proxy.
_proxies = read("CROWDSPAN_PROXIES") or ("127.0.0.1,::1" if HTTPS else "")
try:
    PROXIES = [str(ip_network(each.strip())) for each in _proxies.split(",") if each.strip()]
except ValueError as error:
    cause = f"CROWDSPAN_PROXIES must look like 192.0.2.7,10.0.0.0/24: {error}"
    raise ImproperlyConfigured(cause) from None
# uvicorn applies them, to sockets too. Left alone, it would believe anything on this machine.
os.environ["FORWARDED_ALLOW_IPS"] = ",".join(PROXIES)
METRICS_TOKEN = read("CROWDSPAN_METRICS_TOKEN")
if 0 < len(METRICS_TOKEN) < 16:
    raise ImproperlyConfigured("CROWDSPAN_METRICS_TOKEN must have at least 16 characters")

_database = cluster.database(read("DATABASE_URL"), HOME)
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
BACKUP_BEFORE_MIGRATING = switch("CROWDSPAN_BACKUP_BEFORE_MIGRATING", default=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = cluster.storages(read("CROWDSPAN_STORAGE_URL"))
REDIS_URL = read("REDIS_URL")
CHANNEL_LAYERS = cluster.channel_layers(REDIS_URL)
CELERY_BROKER_URL = cluster.broker(read("CELERY_BROKER_URL"))
# Right for one web server, and for workers, which sign nothing. Two would refuse each other's.
OWN_KEY_IN_CLUSTER = not _given_key and bool(CELERY_BROKER_URL or "files" in STORAGES)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "drf_standardized_errors",
    "crowdspan.accounts",
    "crowdspan.jobs",
    "annotate",
    "learning",
]
MIDDLEWARE = [
    "crowdspan.monitoring.front.Front",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "annotate.streams.guard",
]
ROOT_URLCONF = "crowdspan.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "crowdspan.accounts.theme.theme_context",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so that an install has no collectstatic step
# Readers take a path, so even a small upload goes to disk.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
# Name and address together, because a class of annotators shares one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "crowdspan.accounts.addresses.client_address"
AXES_DISABLE_ACCESS_LOG = True  # it would keep the address of every sign-in for ever
# It stores a failed attempt's form. `next` may be an invitation's address.
AXES_SENSITIVE_PARAMETERS = [
    *("username", "ip_address", "next", "csrfmiddlewaretoken"),
    *("old_password", "new_password1", "new_password2"),
]
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "crowdspan.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["annotate.api.wire.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["annotate.api.wire.Renderer"],
    "DEFAULT_SCHEMA_CLASS": "annotate.api.schema.Schema",
    "EXCEPTION_HANDLER": "drf_standardized_errors.handler.exception_handler",
    "URL_FORMAT_OVERRIDE": None,  # `?format=` belongs to the export route
}
DRF_STANDARDIZED_ERRORS = {
    "EXCEPTION_HANDLER_CLASS": "annotate.api.errors.Handler",
    "EXCEPTION_FORMATTER_CLASS": "annotate.api.errors.Formatter",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "crowdspan",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "AUTHENTICATION_WHITELIST": [
        "crowdspan.accounts.authentication.BearerAuthentication",
        "crowdspan.accounts.authentication.PasswordAuthentication",
    ],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
}


def _rate(variable: str, default: str) -> tuple[int, int] | None:
    """Requests, and the seconds that they are counted over."""
    periods = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
    value = read(variable).lower() or default
    if value == "off":
        return None
    if found := re.fullmatch(rf"([1-9][0-9]*) */ *({'|'.join(periods)})", value):
        return int(found[1]), periods[found[2]]
    raise ImproperlyConfigured(
        f"{variable} must be off, or look like {default} (per {', '.join(periods)})"
    )


# For each user. The defaults are above what one request at a time can reach.
API_RATES = {
    "api": _rate("CROWDSPAN_API_RATE", "30000/minute"),
    "predict": _rate("CROWDSPAN_PREDICT_RATE", "60000/minute"),
    "jobs": _rate("CROWDSPAN_JOB_RATE", "6000/minute"),
}
# It holds the throttles' counts while there is no Redis.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 30_000},
    }
}

_format = read("CROWDSPAN_LOG_FORMAT").lower() or "plain"
if _format not in ("plain", "json"):
    raise ImproperlyConfigured("CROWDSPAN_LOG_FORMAT must be plain or json")
LOGGING_CONFIG = "crowdspan.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "safe": {"()": "crowdspan.logs.Formatter", "as_json": _format == "json"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},  # a 4xx is the caller's affair
        "crowdspan.requests": {"level": "INFO" if switch("CROWDSPAN_LOG_REQUESTS") else "WARNING"},
    },
}

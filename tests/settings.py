"""The product's settings, in a throwaway home."""

import atexit
import os
import shutil
import tempfile

os.environ["CROWDSPAN_HOME"] = tempfile.mkdtemp(prefix="crowdspan-tests-")
os.environ["OMP_NUM_THREADS"] = "1"  # the networks here are tiny
os.environ.pop("CROWDSPAN_URL", None)
atexit.register(shutil.rmtree, os.environ["CROWDSPAN_HOME"], ignore_errors=True)

from crowdspan import settings as product  # noqa: E402
from crowdspan.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick
if "sqlite" in product.DATABASES["default"]["ENGINE"]:
    # A file, as in production: a database in memory locks differently.
    product.DATABASES["default"]["TEST"] = {"NAME": str(product.HOME / "tests.sqlite3")}

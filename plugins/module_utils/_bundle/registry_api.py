"""Asks a registry what is attached to an image. crane has no command for that, so it only supplies the login."""

from __future__ import annotations

import json
import os
import re
import ssl
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler, Request, build_opener

from .._base.errors import Failure
from .._base.threads import Memo
from .._model.images import DOCKER_HUB_NAMES, ImageName
from .crane import Crane, may_fall_back_to_http

_MANIFESTS = (
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json"
)
_NO_REFERRERS_API = (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_ACCEPTABLE)
_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="?next')
_PATIENCE, _LARGEST_PAGE, _MOST_PAGES = 30, 4 * 2**20, 100


class _Answer(NamedTuple):
    status: int
    headers: Any
    body: bytes


class RegistryApi:
    def __init__(self, crane: Crane) -> None:
        self._crane, self._once = crane, Memo()
        self._authorizations: dict[str, str] = {}  # by repository

    def has(self, name: ImageName) -> bool:
        url = f"{self._origin(name.host)}/v2/{name.path}/manifests/{name.digest or name.tag}"
        answer = self._ask(name, "HEAD", url)
        if answer.status not in (HTTPStatus.OK, HTTPStatus.NOT_FOUND):
            raise Failure(f"status code {answer.status}")
        return answer.status == HTTPStatus.OK

    def referrers(self, name: ImageName) -> list[dict[str, Any]] | None:
        """Returns the descriptors of the manifests whose subject is that digest, or None if there is no such API."""
        origin = self._origin(name.host)
        url, found = f"{origin}/v2/{name.path}/referrers/{name.digest}", []
        for page in range(_MOST_PAGES):
            answer = self._ask(name, "GET", url)
            if page == 0 and answer.status in _NO_REFERRERS_API:
                return None
            if answer.status != HTTPStatus.OK:
                raise Failure(f"status code {answer.status}")
            try:
                found += [dict(each) for each in json.loads(answer.body)["manifests"] or ()]
            except (ValueError, KeyError, TypeError):
                raise Failure("its answer is no list of referrers") from None
            link = _NEXT_PAGE.search(answer.headers.get("Link", ""))
            if not link:
                return found
            url = urljoin(url, link[1])
            if not url.startswith(f"{origin}/"):
                raise Failure("its list of referrers goes on at another host")
        raise Failure(f"its list of referrers has more than {_MOST_PAGES} pages")

    def _ask(self, name: ImageName, method: str, url: str) -> _Answer:
        answer = self._send(name.host, method, url, self._authorizations.get(name.repository))
        may_log_in = url.startswith("https:") or self._crane.registry(name.host).plain_http
        if answer.status == HTTPStatus.UNAUTHORIZED and may_log_in:  # also when a token has expired
            authorization = self._crane.authorization(name, answer.headers.get("WWW-Authenticate", ""))
            self._authorizations[name.repository] = authorization
            return self._send(name.host, method, url, authorization)
        return answer

    def _origin(self, host: str) -> str:
        """Like crane, it prefers HTTPS even where plain HTTP is allowed."""

        def find() -> str:
            secure = f"https://{'index.docker.io' if host in DOCKER_HUB_NAMES else host}"
            if self._crane.registry(host).plain_http or may_fall_back_to_http(host):
                try:
                    self._send(host, "GET", f"{secure}/v2/", None)
                except Failure:
                    return f"http://{host}"
            return secure

        return self._once(("origin", host), find)

    def _send(self, host: str, method: str, url: str, authorization: str | None) -> _Answer:
        request = Request(url, headers={"Accept": _MANIFESTS, "User-Agent": "chartlayers.helm"}, method=method)
        if authorization:
            request.add_unredirected_header("Authorization", authorization)
        try:
            with self._once(host, lambda: self._opener(host)).open(request, timeout=_PATIENCE) as response:
                return _Answer(response.status, response.headers, response.read(_LARGEST_PAGE))
        except HTTPError as error:
            error.close()
            return _Answer(error.code, error.headers, b"")
        except (OSError, HTTPException) as error:
            raise Failure(str(getattr(error, "reason", error))) from None

    def _opener(self, host: str) -> OpenerDirector:
        registry, trust = self._crane.registry(host), ssl.create_default_context()
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 would refuse private CAs that crane accepts
        if registry.ca_file:
            trust.load_verify_locations(os.path.expanduser(registry.ca_file))
        if registry.plain_http:
            trust.check_hostname, trust.verify_mode = False, ssl.CERT_NONE
        return build_opener(HTTPSHandler(context=trust), ProxyHandler({} if may_fall_back_to_http(host) else None))

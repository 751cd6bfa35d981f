"""Signs a request as botocore would, and prints its Authorization header.

The request's text is on stdin. The argument is the region, and the credentials are in the environment.
"""

import os
import sys
from urllib.parse import parse_qsl

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

head, body = sys.stdin.buffer.read().split(b"\r\n\r\n", 1)
first_line, *lines = head.decode().split("\r\n")
method, target, _ = first_line.split(" ")
path, _, query = target.partition("?")
headers = dict(line.split(": ", 1) for line in lines)

# As a server does, this takes from the client which headers it signed and when.
signed_names = headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
request = AWSRequest(
    method,
    f"http://{headers['host']}{path}",
    {name: headers[name] for name in signed_names},
    body,
    params=parse_qsl(query, keep_blank_values=True),
)
request.context["timestamp"] = headers["x-amz-date"]

credentials = Credentials(os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"])
signer = SigV4Auth(credentials, "aps", sys.argv[1])
signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
names = signer.signed_headers(signer.headers_to_sign(request))
print(f"AWS4-HMAC-SHA256 Credential={signer.scope(request)}, SignedHeaders={names}, Signature={signature}")

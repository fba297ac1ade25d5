"""An RFC 3161 timestamp service: `openssl ts` behind a small HTTP server."""

import contextlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

_SETTINGS = """[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256, sha512
ess_cert_id_alg = sha256
"""
_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tsa.key -out tsa.pem -days 2 "
    "-subj /CN=timestamps -addext extendedKeyUsage=critical,timeStamping -addext basicConstraints=CA:false"
)


@contextlib.contextmanager
def timestamp_service(folder):
    """Gives its URL. Its certificate is `tsa.pem` in the folder."""
    folder.mkdir(exist_ok=True)
    (folder / "tsa.cnf").write_text(_SETTINGS)
    (folder / "serial").write_text("01\n")
    subprocess.run(_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            (folder / "query").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
            command = ["openssl", "ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query"]
            reply = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()

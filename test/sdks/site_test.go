//go:build sdks

package sdks

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"sds/internal/certs/localca"
	"sds/internal/servertest"
	sds "sds/sdk/go"
	"sds/server"
)

// site is a real server behind HTTPS, and the origin of the pages that may call it.
type site struct {
	servertest.Server
	ca    *localca.CA
	pair  localca.Pair
	pages *http.ServeMux
	page  string
	// direct is the operator's client, for setting up and for checking.
	direct *sds.Client
}

func startSite(t *testing.T) *site {
	s := &site{ca: must(localca.New(t.TempDir(), "ca")), pages: http.NewServeMux()}
	pages := httptest.NewServer(s.pages)
	t.Cleanup(pages.Close)
	s.pair, s.page = must(s.ca.Server("server")), pages.URL
	config := servertest.Config(t)
	config.TLS, config.CORSOrigins = server.TLS{CertFile: s.pair.CertFile, KeyFile: s.pair.KeyFile}, pages.URL
	s.Server = servertest.StartWith(t, config)
	s.direct = must(sds.New(sds.Config{Endpoint: s.URL, KeyID: s.Key.ID, Secret: s.Key.Secret, CAFile: s.ca.CertFile}))
	t.Cleanup(s.direct.Close)
	return s
}

// environment gives a program the site's key.
func (s *site) environment() []string {
	return []string{"SDS_ENDPOINT=" + s.URL, "SDS_KEY_ID=" + s.Key.ID, "SDS_SECRET=" + s.Key.Secret, "SDS_CA_FILE=" + s.ca.CertFile}
}

// pin names the site's certificate to Chromium, which takes no CA file.
func (s *site) pin() string {
	digest := sha256.Sum256(certificate(s.pair).Leaf.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(digest[:])
}

func certificate(pair localca.Pair) tls.Certificate {
	return must(tls.LoadX509KeyPair(pair.CertFile, pair.KeyFile))
}

func serveTLS(t *testing.T, pair localca.Pair, config *http.Server) string {
	front := httptest.NewUnstartedServer(nil)
	front.Config, front.TLS = config, &tls.Config{Certificates: []tls.Certificate{certificate(pair)}}
	config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	return front.URL
}

// impostor returns an endpoint whose certificate is of another CA.
func impostor(t *testing.T) string {
	pair := must(must(localca.New(t.TempDir(), "other")).Server("server"))
	return serveTLS(t, pair, &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request was sent to a server that is not trusted")
	})})
}

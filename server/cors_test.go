package server_test

import (
	"net/http"
	"strings"
	"testing"

	"sds/idl"
	"sds/internal/servertest"
)

func TestOnlyListedOriginsMayReadReplies(t *testing.T) {
	config := servertest.Config(t)
	config.CORSOrigins = "https://App.example.com:443/, http://localhost:3000"
	c := client{servertest.StartWith(t, config), idl.ADMIN_SERVICE_PATH, idl.THRIFT_BINARY_HEADER}
	for origin, allowed := range map[string]bool{
		"https://app.example.com": true, "http://localhost:3000": true,
		"http://app.example.com": false, "https://app.example.com.test": false, "http://localhost": false, "null": false,
	} {
		preflight := c.unsigned(nil)
		preflight.Method = http.MethodOptions
		// A page must be able to read a refusal too, or it could not correct its clock.
		for _, r := range []*http.Request{preflight, c.signed(listCall), c.unsigned(listCall)} {
			r.Header.Set("Origin", origin)
			answer, err := http.DefaultClient.Do(r)
			check(t, err)
			check(t, answer.Body.Close())
			h := answer.Header
			if (h.Get("Access-Control-Allow-Origin") == origin) != allowed || h.Get("Access-Control-Allow-Credentials") != "" ||
				strings.Contains(h.Get("Access-Control-Expose-Headers"), idl.HK_TIMESTAMP) != allowed {
				t.Errorf("%s from %s gives %s with %v", r.Method, origin, answer.Status, h)
			}
		}
	}
}

func TestAMalformedOriginIsRefused(t *testing.T) {
	for _, origin := range []string{"app.example.com", "https://app.example.com/shop", "https://*.example.com", "https://ann@example.com", "null", "://"} {
		config := servertest.Config(t)
		config.CORSOrigins = origin
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), origin) && origin != "://" {
			t.Errorf("%s gives %v", origin, err)
		}
	}
}

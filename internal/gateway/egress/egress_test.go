package egress

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// pretend returns an Egress with a made-up DNS, whose every dial leads to the test's own server.
func pretend(t *testing.T, names map[string]string) (e *Egress, dialled *[]string) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	dialled = new([]string)
	e = &Egress{
		Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
		Resolve: func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
			for address := range strings.FieldsSeq(names[host]) {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			return addresses, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	t.Cleanup(e.Close)
	return e, dialled
}

func get(e *Egress, host string, reach policy.Reach) error {
	r, _ := http.NewRequest(http.MethodGet, "http://"+host+"/", nil)
	response, err := e.Send(r, reach)
	if err == nil {
		err = response.Body.Close()
	}
	return err
}

func TestBlockedAddressesAreNeverDialled(t *testing.T) {
	e, dialled := pretend(t, map[string]string{"local.test": "127.0.0.1", "link.test": "169.254.7.7", "mixed.test": "203.0.113.1 ::1", "mapped.test": "::ffff:127.0.0.1"})
	for _, host := range []string{"local.test", "link.test", "mixed.test", "mapped.test", "127.0.0.1", "[::1]", policy.LoopbackHost} {
		assert.ErrorIs(t, get(e, host, policy.Reach{Private: true}), ErrBlocked, host)
	}
	assert.Error(t, get(e, "empty.test", policy.Reach{}))
	assert.Empty(t, *dialled)
}

func TestAConnectionServesOnlyThePolicyThatAllowedIt(t *testing.T) {
	e, dialled := pretend(t, map[string]string{"inner.test": "10.0.0.5"})
	require.NoError(t, get(e, "inner.test", policy.Reach{Private: true}))
	assert.ErrorIs(t, get(e, "inner.test", policy.Reach{}), ErrBlocked)
	assert.ErrorIs(t, get(e, "inner.test", policy.Reach{Private: true, Ranges: []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16")}}), ErrBlocked)
	assert.Equal(t, []string{"10.0.0.5:80"}, *dialled, "the address that was checked, and not the name")
}

func TestAParentProxyIsHonoured(t *testing.T) {
	e, dialled := pretend(t, map[string]string{"inner.test": "10.0.0.5"})
	e.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "parent.test:3128"})
	assert.ErrorIs(t, get(e, "inner.test", policy.Reach{Ranges: []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16")}}), ErrBlocked)
	require.NoError(t, get(e, "unresolvable.test", policy.Reach{}))
	assert.Equal(t, []string{"parent.test:3128"}, *dialled)
}

package tunnel

import (
	"errors"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pair(t *testing.T) (host, guest *Tunnel) {
	a, b := net.Pipe()
	host, guest = Host(a), Guest(b)
	t.Cleanup(func() { _, _ = host.Close(), guest.Close() })
	return host, guest
}

func TestCallsGoBothWaysAndCanNest(t *testing.T) {
	const outer, inner Func[string, string] = "outer", "inner"
	host, guest := pair(t)
	outer.Handle(guest, func(s string) (string, error) { return inner.Call(guest, s+"b") })
	inner.Handle(host, func(s string) (string, error) {
		if s == "b" {
			return "", errors.New("too short")
		}
		return s + "c", nil
	})
	got, err := outer.Call(host, "a")
	require.NoError(t, err)
	assert.Equal(t, "abc", got)
	_, err = outer.Call(host, "")
	assert.EqualError(t, err, "too short")
}

func TestACallFailsWhenTheOtherEndGoes(t *testing.T) {
	const leave Func[None, None] = "leave"
	host, guest := pair(t)
	leave.Handle(guest, func(None) (None, error) { return true, guest.Close() })
	_, err := leave.Call(host, true)
	assert.ErrorContains(t, err, "call leave through the tunnel")
	<-host.Context().Done()
}

func TestAStreamWaitsForItsListenerAndCloseEndsARead(t *testing.T) {
	host, guest := pair(t)
	near, err := host.Open("late")
	require.NoError(t, err)
	_, err = io.WriteString(near, "early")
	require.NoError(t, err)
	go near.Close()
	_, err = near.Read(make([]byte, 1))
	require.Error(t, err)

	far, err := guest.Listen("late").Accept()
	require.NoError(t, err)
	got, err := io.ReadAll(far)
	require.NoError(t, err)
	assert.Equal(t, "early", string(got))
}

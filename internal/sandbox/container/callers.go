package container

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
)

// tellCallers starts each of the guest's streams to the gateway with the programs behind it, which only the guest can see.
func tellCallers(dial relay.Dial) relay.Dial {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		stream, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		callers := strings.Join(sandbox.Callers(ctx), "\x00")
		if len(callers) > math.MaxUint16 {
			callers = ""
		}
		// A failure shows again at the relay's first write.
		_, _ = stream.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(callers))), callers...))
		return stream, nil
	}
}

// hearCallers is the runner's side of tellCallers.
func hearCallers(dial relay.Dial) relay.Dial {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		stream := relay.Accepted(ctx)
		var size uint16
		if err := binary.Read(stream, binary.BigEndian, &size); err != nil {
			return nil, err
		}
		callers := make([]byte, size)
		if _, err := io.ReadFull(stream, callers); err != nil {
			return nil, err
		}
		return dial(sandbox.WithCallers(ctx, strings.FieldsFunc(string(callers), func(r rune) bool { return r == 0 })))
	}
}

package gitstore

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	flushPacket = "0000"
	// maxBandData is what fits in a packet after its length and band number.
	maxBandData = 65515
)

func appendPacket(out []byte, text string) []byte {
	return fmt.Appendf(out, "%04x%s", len(text)+4, text)
}

// appendBand appends data to a side band: 1 for the protocol, 2 for messages to the user.
func appendBand(out []byte, band byte, data []byte) []byte {
	for part := range slices.Chunk(data, maxBandData) {
		out = appendPacket(out, string(band)+string(part))
	}
	return out
}

// readPackets returns the lines up to the next flush packet.
func readPackets(r io.Reader) ([]string, error) {
	var lines []string
	for {
		var head [4]byte
		if _, err := io.ReadFull(r, head[:]); err != nil {
			return nil, fmt.Errorf("read a packet's length: %w", err)
		}
		if string(head[:]) == flushPacket {
			return lines, nil
		}
		size, err := strconv.ParseUint(string(head[:]), 16, 16)
		if err != nil || size < 4 {
			return nil, fmt.Errorf("bad packet length %q", head)
		}
		line := make([]byte, size-4)
		if _, err := io.ReadFull(r, line); err != nil {
			return nil, fmt.Errorf("read a packet: %w", err)
		}
		lines = append(lines, strings.TrimSuffix(string(line), "\n"))
	}
}

package gridsolve

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Second
)

// attempts counts one call's failures in a row.
type attempts struct {
	conn     *grpc.ClientConn
	retries  int
	failures int
}

// backOff waits until the next attempt is due, or returns the error that ends the call.
func (a *attempts) backOff(ctx context.Context, err error, trailer metadata.MD) error {
	// A stream is reset by a proxy that lost its replica, or by a server whose reader paused.
	code := status.Code(err)
	reset := code == codes.Canceled || strings.Contains(status.Convert(err).Message(), "RST_STREAM")
	ended := ctx.Err() != nil || a.conn.GetState() == connectivity.Shutdown
	if (code != codes.Unavailable && !reset) || ended || a.failures >= a.retries {
		return err
	}
	backoff := min(firstBackoff<<min(a.failures, 6), longestBackoff)
	asked := detail[*errdetails.RetryInfo](err).GetRetryDelay().AsDuration()
	for _, pushback := range trailer.Get("grpc-retry-pushback-ms") {
		// Anything but a count asks for no retry.
		millis, invalid := strconv.ParseUint(pushback, 10, 32)
		if invalid != nil {
			return err
		}
		asked = max(asked, time.Duration(millis)*time.Millisecond)
	}
	a.failures++
	select {
	case <-time.After(asked + backoff/2 + rand.N(backoff/2)):
		return nil
	case <-ctx.Done():
		code = status.FromContextError(ctx.Err()).Code()
		return status.Errorf(code, "%v while waiting to retry: %v", ctx.Err(), err)
	}
}

// Package gridsolve calls the gridsolve service.
//
// Requests and responses are the contract's messages, from package gridsolve/v1. This package adds
// what every caller needs around them: packed grids, retries, and a coverage gathered from its
// tiles. Errors are gRPC statuses, so status.Code tells their kind, and [ErrorField] their cause.
package gridsolve

import (
	"context"
	"math"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "gridsolve/v1"
)

// How long a server may leave a ping or a new connection unanswered.
const patience = 15 * time.Second

// A Client is a connection to the service. Goroutines may share it once its fields are set.
//
// A context's deadline covers the whole call, retries included. When it passes, or the context is
// cancelled, the server abandons the work.
type Client struct {
	// Token is a bearer token to send with each call. Beyond loopback it needs TLS.
	Token string
	// AllowPlaintextToken lets the token travel beyond loopback without TLS.
	AllowPlaintextToken bool
	// Retries is how often to retry in a row while no server is available. NewClient sets it to 7.
	Retries int

	conn *grpc.ClientConn
	stub pb.SolverServiceClient
}

// NewClient prepares a connection to "host:port" or any other gRPC target. It uses no TLS unless
// the options include grpc.WithTransportCredentials.
func NewClient(address string, options ...grpc.DialOption) (*Client, error) {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = firstBackoff, 2*time.Second
	client := &Client{Retries: 7}
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: patience}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: patience}),
		grpc.WithPerRPCCredentials(bearer{client}),
	}
	conn, err := grpc.NewClient(address, append(defaults, options...)...)
	if err != nil {
		return nil, err
	}
	client.conn, client.stub = conn, pb.NewSolverServiceClient(conn)
	return client, nil
}

// Close closes the connection, and cancels the calls on it.
func (c *Client) Close() error {
	return c.conn.Close()
}

// SpreadStones finds the cheapest way to bring stones into a wanted arrangement.
func (c *Client) SpreadStones(
	ctx context.Context, request *pb.SpreadStonesRequest,
) (*pb.SpreadStonesResponse, error) {
	return unary(ctx, c, c.stub.SpreadStones, request)
}

// PlayGridGame plays the grid game perfectly.
func (c *Client) PlayGridGame(
	ctx context.Context, request *pb.PlayGridGameRequest,
) (*pb.PlayGridGameResponse, error) {
	return unary(ctx, c, c.stub.PlayGridGame, request)
}

func unary[Request proto.Message, Response any](
	ctx context.Context,
	client *Client,
	send func(context.Context, Request, ...grpc.CallOption) (*Response, error),
	request Request,
) (*Response, error) {
	if err := refuseNil(request.ProtoReflect(), ""); err != nil {
		return nil, err
	}
	attempts := client.newAttempts()
	for {
		var header, trailer metadata.MD
		response, err := send(ctx, request, grpc.Header(&header), grpc.Trailer(&trailer))
		if err = checkRelease(metadata.Join(header, trailer), err); err == nil {
			return response, nil
		}
		if err = attempts.backOff(ctx, err, trailer); err != nil {
			return nil, err
		}
	}
}

func (c *Client) newAttempts() attempts {
	return attempts{conn: c.conn, retries: c.Retries}
}

// A busy program that serves net/http/pprof on loopback, and prints its address.
// Each request for /contend makes a goroutine wait 20 times for a mutex, at least 10 ms each.
package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var sum int
var buffer []byte

//go:noinline
func hot_checkout() {
	for i := 0; i < 10_000_000; i++ {
		sum += i % 7
	}
}

//go:noinline
func hot_allocate() {
	buffer = make([]byte, 4<<20)
}

func isParked() bool {
	stacks := make([]byte, 1<<20)
	for _, stack := range bytes.Split(stacks[:runtime.Stack(stacks, true)], []byte("\n\n")) {
		if bytes.Contains(stack, []byte("main.hot_wait")) &&
			(bytes.Contains(stack, []byte("[semacquire")) ||
				bytes.Contains(stack, []byte("[sync.Mutex.Lock"))) {
			return true
		}
	}
	return false
}

//go:noinline
func hot_wait(mutex *sync.Mutex, done chan bool) {
	mutex.Lock()
	done <- true
}

//go:noinline
func hot_release(mutex *sync.Mutex) {
	mutex.Unlock()
}

func contend(http.ResponseWriter, *http.Request) {
	for i := 0; i < 20; i++ {
		var mutex sync.Mutex
		done := make(chan bool, 1)
		mutex.Lock()
		go hot_wait(&mutex, done)
		for !isParked() {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(10 * time.Millisecond)
		hot_release(&mutex)
		<-done
	}
}

func main() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	http.HandleFunc("/contend", contend)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(listener.Addr())
	go http.Serve(listener, nil)
	for end := time.Now().Add(3 * time.Minute); time.Now().Before(end); {
		pprof.Do(context.Background(), pprof.Labels("route", "/pay"), func(context.Context) {
			hot_checkout()
		})
		hot_allocate()
		time.Sleep(10 * time.Millisecond)
	}
}

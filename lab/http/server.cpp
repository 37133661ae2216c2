#include "lab/http/server.h"

#include <httplib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "lab/dispatch.h"
#include "lab/files.h"
#include "lab/http/connections.h"
#include "lab/worker.h"
#include "runtime/cache.h"
#include "uir/error.h"

namespace uir::serve {
namespace {

using httplib::Request;
using httplib::Response;

constexpr const char* kLoopback = "127.0.0.1";
constexpr uint16_t kUsualPort = 8417;
constexpr std::string_view kApi = "/api/v1/";

constexpr const char* kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
constexpr const char* kPicturePolicy = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

std::string new_token() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) throw fault("cannot make a token: {}", std::strerror(errno));
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

// Takes as long wherever they differ, so that its time gives nothing away.
bool same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (size_t k = 0; k < secret.size(); k++) difference |= given[k] ^ secret[k];
  return difference == 0;
}

void put_reply(const Reply& reply, Response& response) {
  response.status = reply.status;
  response.set_content(reply.body, reply.type);
  response.set_header("Content-Security-Policy",
                      reply.type == "image/svg+xml" ? kPicturePolicy : kPagePolicy);
}

class LabServer {
 public:
  explicit LabServer(std::optional<uint16_t> port) {
    configure();
    route();
    const uint16_t wanted = port.value_or(kUsualPort);
    if (wanted != 0 && http_.bind_to_port(kLoopback, wanted)) {
      port_ = wanted;
    } else if (wanted == 0 || !port) {
      port_ = http_.bind_to_any_port(kLoopback);
    }
    if (port_ < 0) {
      throw input_error("cannot listen on port {}: {}; --port 0 takes any that is free", wanted,
                        std::strerror(errno));
    }
    listen(listener_, SOMAXCONN);  // the library's queue of 5 is too short for a browser's first burst
  }

  std::string address() const { return fmt::format("http://{}:{}/?token={}", kLoopback, port_, token_); }
  httplib::Server& http() { return http_; }

 private:
  void configure() {
    // In place of the library's SO_REUSEPORT, with which a second server could share the port.
    http_.set_socket_options([this](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      listener_ = socket;
    });
    http_.set_tcp_nodelay(true);  // or else each reply's body waits 40 ms for the header's acknowledgement
    http_.set_keep_alive_max_count(SIZE_MAX);
    http_.set_keep_alive_timeout(20);
    http_.set_idle_interval(0, 200'000);
    http_.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                               {"Referrer-Policy", "no-referrer"},
                               {"Cross-Origin-Resource-Policy", "same-origin"},
                               {"Cache-Control", "no-store"}});
    http_.new_task_queue = [this] {
      auto* queue = new ProcessPerConnection(http_, listener_);
      connection_ = queue->connection();
      return queue;
    };
  }

  void route() {
    using Outcome = httplib::Server::HandlerResponse;
    // This runs before the body is read.
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      // Compressing takes far longer than sending to the same machine, and replies are sent whole.
      const_cast<Request&>(request).headers.erase("Accept-Encoding");
      const_cast<Request&>(request).ranges.clear();
      if (const std::optional<Reply> refused = refusal(request)) {
        put_reply(*refused, response);
        response.set_header("Connection", "close");
        must_hang_up_ = true;  // or the unread body would be taken for the next request
        return Outcome::Handled;
      }
      if (request.method == "POST") return Outcome::Unhandled;
      put_reply(file_reply(request.path), response);
      return Outcome::Handled;
    });
    http_.Post(".*", [this](const Request& request, Response& response) {
      put_reply(reply_from_worker(request.path.substr(kApi.size()), request.body, connection_), response);
    });
    http_.set_exception_handler(
        [](const Request& /*request*/, Response& response, std::exception_ptr thrown) {
          try {
            std::rethrow_exception(std::move(thrown));
          } catch (const std::exception& error) {
            put_reply(failure(500, error.what()), response);
          }
        });
    // This runs after the reply is sent.
    http_.set_logger([this](const Request& /*request*/, const Response& /*response*/) {
      if (must_hang_up_) hang_up(connection_);
    });
  }

  std::optional<Reply> refusal(const Request& request) const {
    // Another site can point its own name at this machine, but the browser then sends that name.
    const std::string host = request.get_header_value("Host");
    const std::string port = port_ == 80 ? "" : fmt::format(":{}", port_);
    if (request.get_header_value_count("Host") != 1 ||
        (host != kLoopback + port && host != "localhost" + port))
      return failure(403, fmt::format("the Host must be {0}{1} or localhost{1}", kLoopback, port));
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return failure(403, "the Origin is not this server: only its own pages may use it");

    // The library does not limit a body that is chunked or compressed.
    const std::string declared = request.get_header_value("Content-Length");
    uint64_t length = 0;
    const auto [end, error] = std::from_chars(declared.data(), declared.data() + declared.size(), length);
    const bool has_length = error == std::errc() && end == declared.data() + declared.size();
    if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
        (!has_length && (request.method == "POST" || !declared.empty())))
      return failure(411, "a body needs a Content-Length, and may be neither chunked nor compressed");

    if (!request.path.starts_with(kApi)) {
      if ((request.method == "GET" || request.method == "HEAD") && length == 0) return std::nullopt;
      return failure(405, "a page is fetched with GET, and no body");
    }
    if (!same_secret(request.get_header_value("Authorization"), "Bearer " + token_))
      return failure(401, "the token is missing or out of date; open the address that uirc serve printed");
    if (request.method != "POST") return failure(405, "a route is called with POST");
    if (!request.get_header_value("Content-Type").starts_with("application/json"))
      return failure(415, "the Content-Type must be application/json");
    return route_refusal(request.path.substr(kApi.size()), length);
  }

  httplib::Server http_;
  std::string token_ = new_token();
  int port_ = -1;
  int listener_ = -1;
  int connection_ = -1;
  bool must_hang_up_ = false;
};

}  // namespace

void uirc_run_server(std::optional<uint16_t> port, const std::function<void(const std::string&)>& ready) {
  LabServer server(port);
  stop_on_signals();
  const TemporaryFolder scratch;  // for all requests, some of which may be cut short by the server's end
  ready(server.address());
  scratch.hold_later_ones();
  if (!server.http().listen_after_bind()) throw fault("the server failed: {}", std::strerror(errno));
}

}  // namespace uir::serve

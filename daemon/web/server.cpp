#include "daemon/web/server.h"

// A browser sends the cookies of every program on localhost.
#define CPPHTTPLIB_HEADER_MAX_LENGTH 32768

#include <httplib.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <format>

#include "daemon/remote/listener.h"
#include "daemon/web/assets.h"
#include "daemon/web/connections.h"
#include "daemon/web/credentials.h"
#include "daemon/web/electrode_check.h"
#include "daemon/web/exporter.h"
#include "daemon/web/local_user.h"
#include "daemon/web/metrics.h"
#include "protocol/util/error.h"
#include "protocol/wire/wire_json.h"

namespace eit {
namespace {

using httplib::Request;
using httplib::Response;
using enum httplib::StatusCode;

constexpr int kNiceness = 5;
constexpr const char* kJson = "application/json";

const httplib::Headers kHeaders{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Frame-Options", "DENY"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"}};

/// Of the connection that this thread serves. Where tokens are set, they decide instead, and it is empty.
thread_local std::string why_stranger;

class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(web::Connection& connection) : connection_(connection) {}

  ssize_t read(char* into, size_t size) override { return connection_.read({into, size}); }
  ssize_t write(const char* bytes, size_t size) override { return connection_.write({bytes, size}); }
  [[nodiscard]] socket_t socket() const override { return connection_.socket(); }

  // The connection does the waiting.
  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool wait_readable() const override { return true; }
  [[nodiscard]] bool wait_writable() const override { return true; }
  [[nodiscard]] time_t duration() const override { return 0; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}

 private:
  web::Connection& connection_;
};

void refuse(Response& response, httplib::StatusCode status, const std::string& why) {
  response.status = status;
  response.set_content(dump({{"error", why}}), kJson);
}

void send_asset(const Request& request, Response& response) {
  const std::string name = request.path == "/" ? "index.html" : request.path.substr(1);
  const auto asset = web::find_asset(name);
  if (!asset) return refuse(response, NotFound_404, "There is no such page.");
  response.set_content(asset->data(), asset->size(),
                       name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                       : name.ends_with(".css") ? "text/css; charset=utf-8"
                       : name.ends_with(".svg") ? "image/svg+xml"
                                                : "text/html; charset=utf-8");
}

void send_export(web::Export result, std::string_view name, Response& response) {
  response.set_header("Content-Disposition", std::format(R"(attachment; filename="{}")", name));
  const auto file = std::make_shared<Descriptor>(std::move(result.file));
  response.set_content_provider(
      result.bytes, "application/octet-stream", [file](size_t offset, size_t left, httplib::DataSink& sink) {
        std::string part(std::min<size_t>(left, 1 << 16), '\0');
        const ssize_t count = ::pread(file->get(), part.data(), part.size(), static_cast<off_t>(offset));
        return count > 0 && sink.write(part.data(), count);
      });
}

}  // namespace

struct WebServer::State : httplib::Server {
  using Route = std::function<void(const Request&, Response&, Access)>;

  const Web& section;
  const std::filesystem::path& settings_file;
  const Answer answer;
  const web::Credentials credentials;
  const Descriptor listener;
  const std::string scheme = section.tls() ? "https://" : "http://";
  web::Exporter exporter;
  std::stop_token stopping;

  State(const Settings& settings, Answer answer_request)
      : section(*settings.web),
        settings_file(settings.file),
        answer(std::move(answer_request)),
        credentials(section),
        listener(listen_tcp("tcp://" + section.authority(), "web.listen", /*may_be_remote=*/true)),
        exporter(settings.state_dir / "export-scratch") {
    svr_sock_ = listener.get();  // Without one, httplib thinks that it is stopping, and sends no download.
    set_default_headers(kHeaders);
    set_payload_max_length(kMaxRequestBytes);
    set_pre_routing_handler([this](const Request& request, Response& response) {
      return admit(request, response) ? HandlerResponse::Unhandled : HandlerResponse::Handled;
    });
    set_error_handler([](const Request&, Response& response) {
      if (response.status == PayloadTooLarge_413) {
        refuse(response, PayloadTooLarge_413, std::format("A request may have {} bytes.", kMaxRequestBytes));
      }
    });

    Post("/api", with_token(std::bind_front(&State::pass_on, this)));
    Get("/metrics", with_token([this](const Request&, Response& response, Access) { send_metrics(response); }));
    Get("/access", with_token([](const Request&, Response& response, Access access) {
          response.set_content(dump({{"control", access == Access::kControl}, {"reason", why_stranger}}), kJson);
        }));
    for (const web::ExportKind& kind : web::kExportKinds) {
      Post(std::format("/export/{}", kind.name), with_token([&](const Request& request, Response& response, Access) {
             const auto abandoned = [&] { return stopping.stop_requested() || request.is_connection_closed(); };
             const Section options = Section::parse(request.body.empty() ? "{}" : request.body, "The request");
             const web::ExportOptions export_options{options.text("mark", ""),
                                                     options.boolean("latest_regions", false)};
             const wire::Status status = request_status(options);
             if (kind.needs_well && !status.wells.empty())
               options.fail("well", "is missing. This export is of one well.");
             send_export(exporter.run(kind, status.experiment.folder, export_options, abandoned), kind.file, response);
           }));
    }
    Post("/check", with_token(std::bind_front(&State::check_electrodes, this)));
    Get("/", send_asset);
    Get("/:name", send_asset);
  }

  /// Keeps out what other sites make a browser send.
  bool admit(const Request& request, Response& response) const {
    const std::string host = request.get_header_value("Host");
    const std::string site = request.get_header_value("Sec-Fetch-Site", "none");
    const bool followed_link = request.method == "GET" && request.path == "/";
    if (request.get_header_value_count("Host") != 1 || !credentials.is_own_host(host, request.local_addr)) {
      refuse(response, Forbidden_403, "Use localhost, the daemon's address, or a name that its certificate lists.");
    } else if ((request.has_header("Origin") && request.get_header_value("Origin") != scheme + host) ||
               (site != "none" && site != "same-origin" && !followed_link)) {
      refuse(response, Forbidden_403, "Requests from other sites are refused.");
    } else if (request.method == "POST" && !request.get_header_value("Content-Type").starts_with(kJson)) {
      // A browser sends this type to another site only with that site's consent.
      refuse(response, UnsupportedMediaType_415, "Send the header Content-Type: application/json.");
    } else {
      return true;
    }
    return false;
  }

  Handler with_token(Route route) const {
    return [this, route = std::move(route)](const Request& request, Response& response) {
      std::optional access = why_stranger.empty() ? Access::kControl : Access::kView;
      if (credentials.has_tokens()) access = credentials.access(request.get_header_value("Authorization"));
      if (!access) {
        response.set_header("WWW-Authenticate", "Bearer");
        return refuse(response, Unauthorized_401, "The token is missing or wrong.");
      }
      try {
        route(request, response, *access);
      } catch (const InputError& error) {
        refuse(response, Conflict_409, error.what());
      }
    };
  }

  void pass_on(const Request& request, Response& response, Access access) const {
    Reply reply = answer(request.body, access);
    if (reply.refused) response.status = BadRequest_400;
    if (!reply.array.empty()) (reply.json += '\n') += reply.array;
    response.set_content(std::move(reply.json), reply.array.empty() ? kJson : "application/octet-stream");
  }

  void check_electrodes(const Request& request, Response& response, Access access) const {
    if (access != Access::kControl) throw InputError("This connection may only view, and the check needs control.");
    const wire::Status status =
        request_status(Section::parse(request.body.empty() ? "{}" : request.body, "The request"));
    const auto is_abandoned = [&] { return stopping.stop_requested() || request.is_connection_closed(); };
    const web::CheckReport report = web::run_electrode_check(settings_file, status.well, is_abandoned);
    response.set_content(dump({{"good", report.is_good}, {"text", report.text}}), kJson);
  }

  /// Of the `experiment` and the `well` that `selection` names, if it does.
  [[nodiscard]] wire::Status request_status(const Section& selection) const {
    nlohmann::json request{{"command", "status"}};
    for (const char* key : {"experiment", "well"}) request[key] = selection.is_blank(key) ? "" : selection.text(key);
    const Reply reply = answer(dump(request), Access::kView);
    if (reply.refused) throw InputError(nlohmann::json::parse(reply.json).at("error").get<std::string>());
    return wire::decode<wire::Status>(reply.json);
  }

  /// Empty if the daemon has no such message.
  template <class Header>
  [[nodiscard]] std::optional<Header> request_latest(const std::string& well) const {
    const Reply reply = answer(dump({{"command", Header::kTopic}, {"well", well}}), Access::kView);
    return reply.refused ? std::nullopt : std::optional(wire::decode<Header>(reply.json));
  }

  void send_metrics(Response& response) const {
    const wire::Status plate = request_status(Section::parse("{}", "The request"));
    std::vector<web::WellMessages> wells;
    for (const wire::Status& status : plate.wells.empty() ? std::span(&plate, 1) : plate.wells) {
      wells.push_back({status, request_latest<wire::Trend>(status.well), request_latest<wire::Spheroids>(status.well)});
    }
    response.set_content(web::format_metrics(wells), "text/plain; version=0.0.4; charset=utf-8");
  }

  void converse(web::Connection& connection) {
    ConnectionStream stream(connection);
    const std::string local_host = connection.local_host();
    if (!credentials.has_tokens()) why_stranger = web::why_stranger(connection.socket());
    for (bool closed = false; !closed;) {
      // After a request that was not understood, its body could pass for the next one.
      bool understood = false;
      const auto prepare = [&](Request& request) {
        understood = true;
        request.ranges.clear();
        request.headers.erase("Accept-Encoding");  // Compressing would cost more than all the rest.
      };
      connection.expect_request();
      if (!process_request(stream, "", 0, local_host, section.port, false, closed, prepare) || !understood) return;
    }
  }
};

WebServer::WebServer(const Settings& settings, Answer answer)
    : state_(std::make_unique<State>(settings, std::move(answer))) {}

WebServer::~WebServer() = default;

void WebServer::run(const std::stop_token& stop) {
  // On Linux this holds for the calling thread and those that it starts, which so yield to the imaging.
  setpriority(PRIO_PROCESS, 0, std::max(getpriority(PRIO_PROCESS, 0), kNiceness));
  state_->stopping = stop;
  spdlog::info("The page is at {}", state_->section.url());
  web::serve_connections(state_->listener, state_->credentials.tls(), std::bind_front(&State::converse, state_.get()),
                         stop);
}

}  // namespace eit

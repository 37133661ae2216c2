#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "lsp/server.h"
#include "uir/error.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {
namespace {

bool input_arrives(int milliseconds) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

// What has arrived, or nothing at the end of the input.
std::string next_input() {
  std::string bytes(size_t{64} << 10, '\0');
  for (;;) {
    const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count >= 0) return bytes.substr(0, count);
    if (errno != EINTR && errno != EAGAIN)
      throw input_error("cannot read standard input: {}", std::strerror(errno));
    input_arrives(-1);
  }
}

class Lsp : public Command {
 public:
  About about() const override {
    return {"lsp", "Serve an editor, as a language server", "uirc lsp --stdio"};
  }

  void declare(Options& options) override {
    options.flag("--stdio", stdio_, "Implied: the protocol runs on standard input and output");
  }

  Exit run() override {
    if (is_terminal(stdin))
      remark("uirc lsp is for an editor to start; see docs/inspecting.md. Ctrl-D ends it.");
    lsp::LanguageServer server(UIRC_VERSION, bundled_data_folder());
    for (bool more = true; more;) {
      const std::string bytes = next_input();
      server.receive(bytes);
      more = !bytes.empty() && !server.has_ended();
      if (!more || !input_arrives(0)) server.publish_diagnostics();
      print(server.take_output());
      flush_output();
    }
    if (!server.failure().empty()) throw input_error("a message cannot be read: {}", server.failure());
    if (server.is_inside_message()) throw input_error("the input ends in the middle of a message");
    return server.was_shut_down() ? Exit::Success : Exit::Failed;
  }

 private:
  bool stdio_ = false;
};

}  // namespace

std::unique_ptr<Command> lsp_command() { return std::make_unique<Lsp>(); }

}  // namespace uir

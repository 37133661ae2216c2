// The language server as a function from bytes to bytes. It reads no file and no stream itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lsp/document.h"

namespace uir::lsp {

class LanguageServer {
 public:
  LanguageServer(std::string version, std::string data_folder)
      : version_(std::move(version)), client_{.data_folder = std::move(data_folder)} {}

  // Takes the client's bytes, cut anywhere, and handles the messages that they complete.
  void receive(std::string_view bytes);

  // Verifies what has changed. Call it once no input is waiting, so that a burst of keystrokes is verified
  // once.
  void publish_diagnostics();

  // The bytes that are ready for the client.
  std::string take_output();

  // The client has said `exit`, or has sent a header that cannot be read, in which case failure() says why.
  bool has_ended() const { return exited_ || !failure_.empty(); }
  const std::string& failure() const { return failure_; }
  bool was_shut_down() const { return stage_ == Stage::ShutDown; }
  bool is_inside_message() const;

 private:
  enum class Stage : uint8_t { New, Running, ShutDown };

  struct OpenFile {
    Language language = Language::Program;
    std::optional<int64_t> version = {};
    std::optional<Document> document = {};  // nothing after a lost message, which may have changed it
    bool published = false;
  };

  void handle(std::string_view body);
  void lose_message(ErrorCode code, const std::string& why);
  Json answer(const std::string& method, const Json& params);
  Json initialize(const Json& params);
  void note(const std::string& method, const Json& params);
  void send(Json message);
  void send_error(const Json& id, const RequestError& error);
  void notify(const char* method, Json params);

  std::string version_;
  Stage stage_ = Stage::New;
  bool exited_ = false;
  std::string failure_;
  Client client_;
  std::map<std::string, OpenFile> files_;  // by URI
  std::string input_;
  uint64_t to_skip_ = 0;  // of a message that is too large
  std::string output_;
};

}  // namespace uir::lsp

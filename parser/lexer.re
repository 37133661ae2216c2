// The token rules, for re2c. One rule a line; the longest match wins, and then the first.
#include "parser/lexer.h"

namespace uir {

Grammar::symbol_type Lexer::next() {
  using Token = Grammar::token;
  using Term = SyntaxTerm::Kind;
  for (;;) {
    start_ = cursor_;
    const char* marker = nullptr;
    /*!re2c
      re2c:api:style = free-form;
      re2c:flags:input = custom;
      re2c:define:YYCTYPE = "unsigned char";
      re2c:define:YYPEEK = "static_cast<unsigned char>(*cursor_)";
      re2c:define:YYSKIP = "++cursor_;";
      re2c:define:YYBACKUP = "marker = cursor_;";
      re2c:define:YYRESTORE = "cursor_ = marker;";
      re2c:define:YYLESSTHAN = "cursor_ >= limit_";
      re2c:yyfill:enable = 0;
      re2c:eof = 0;

      letter   = [A-Za-z0-9_];
      sign     = [+-]?;
      digits   = [0-9]+;
      hex      = [0-9a-fA-F]+;
      integer  = sign (digits | '0x' hex);
      decimal  = sign (digits "."? | digits? "." digits) ('e' sign digits)?;
      hexfloat = sign '0x' (hex "."? | hex? "." hex) 'p' sign digits;
      blank    = [ \t\r\f] | "\xc2\xa0";

      blank+                   { take(Term::Word); continue; }
      "#" [^\n]*               { const SyntaxTerm all = take(Term::Word); syntax_.comments.push_back({all.where, all.text}); continue; }
      "\n"                     { return end_line(); }
      $                        { return std::exchange(ended_, true) ? Grammar::make_YYEOF() : end_line(); }
      "="                      { return token(Token::EQUALS); }
      ","                      { return token(Token::COMMA); }
      "["                      { return open_list(); }
      "]"                      { list_depth_ -= list_depth_ > 0 ? 1 : 0; return token(Token::CLOSE); }
      "%" letter+ ("." letter+)*  { return token(Token::NAME, Term::Name); }
      "func" | "return" | "use"  { return token(words_ == 0 ? Token::KEYWORD : Token::WORD); }
      "..."                    { return token(Token::WORD); }
      ["] [^"\n]* ["]          { return token(Token::LITERAL, Term::Path); }
      "true" | "false"         { return token(Token::LITERAL, Term::Bool); }
      integer                  { return token(Token::LITERAL, Term::Integer); }
      decimal | hexfloat       { return token(Token::LITERAL, Term::Float); }
      sign ("inf" | "nan")     { return token(Token::LITERAL, Term::Float); }
      [A-Za-z_] letter*        { return token(Token::WORD); }
      (integer | decimal | hexfloat) (letter | [.+-])+  { return reject("is not a number", "numbers look like 3, -1, 0xff, 0.5, 1e-3 or 0x1.8p+1"); }
      "%"                      { return reject("needs a name after it", "a name is % and then letters, digits or _"); }
      "//" | ";" | "/" "*"     { return reject("does not start a comment", "a comment starts with #"); }
      [-+*/<>]                 { return reject("is not an op", "each op is a word on a line of its own, as in %c = add %a %b"); }
      *                        { return reject_character(); }
    */
  }
}

}  // namespace uir

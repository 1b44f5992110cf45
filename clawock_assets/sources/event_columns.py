"""The columns of event files, and the words that their cells use."""

from clawock_assets.domain.market.events import EventType
from clawock_assets.sources.tables import Layout, names
from clawock_assets.sources.tables.layout import TICKER_NAMES
from clawock_assets.sources.trade_files import SHARE_NAMES

EVENT_LAYOUT = Layout(
    fields={
        "ticker": tuple(name for name in TICKER_NAMES if name != "security"),
        "published": names(
            "known_at published_at published_utc time_published publication_time published_time publish_time "
            "published published_date publish_date publication_date date_published pub_date accepted_at "
            "filing_date filed_at filed date_filed reported_date announced announcement_date earnings_date "
            "发布时间 發布時間 發佈時間 发布日期 發布日期 公告日期 公告时间 veröffentlicht veröffentlichung"
        ),
        "traded": names("transaction_date trade_date 交易日期 变动日期 transaktionsdatum"),
        "date": names("datetime date_time timestamp date event_date report_date created_at day 日期 datum"),
        "time": names("report_time time_of_day time timing when hour session 时间 時間 uhrzeit zeit"),
        "period_end": names("fiscal_date_ending period_end period_ending fiscal_period_end 报告期"),
        "type": names("event_type type kind category event form 类型 類型 类别 類別 typ art kategorie"),
        "title": names("headline title subject 标题 標題 新闻标题 公告标题 titel schlagzeile überschrift summary"),
        "source": names("source publisher source_name provider site 来源 來源 文章来源 quelle herausgeber"),
        "link": names("link url article_url href 链接 連結 鏈接 新闻链接"),
        "eps_actual": names("eps_actual reported_eps actual_eps eps 每股收益"),
        "eps_estimate": names("eps_estimate estimated_eps eps_estimated estimate_eps eps_forecast consensus_eps"),
        "insider": names("executive insider insider_name reporting_owner reporting_name owner name"),
        "role": names("executive_title insider_title officer_title relationship position role"),
        "security": names("security_type security_title security_name security"),
        "trade_code": names("transaction_code transaction_type trade_type transaction code side action"),
        "direction": names("acquisition_or_disposal acquisition_or_disposition acquired_disposed a/d"),
        "insider_shares": names("insider_shares"),
        "shares": SHARE_NAMES + names("securities_transacted transaction_shares"),
        "price": names("insider_price share_price price_per_share transaction_price price 价格 preis kurs"),
        "reference": names("reference accession accession_number"),
    },
    required=(("title", "eps_actual", "insider_shares", "shares"),),
    advice="Events need a date and a title, or earnings per share, or an insider's shares.",
    numbers=("eps_actual", "eps_estimate", "insider_shares", "shares", "price"),
    dates=("published", "traded", "date", "period_end"),
)

_TYPE_WORDS = {
    EventType.ANNUAL_REPORT: "10-k 20-f annual 年报 年報 geschäftsbericht jahresbericht",
    EventType.QUARTERLY_REPORT: "10-q quarterly interim_report 季报 季報 中报 quartalsbericht",
    EventType.CURRENT_REPORT: "8-k 6-k filing announcement 公告 ad_hoc",
    EventType.EARNINGS: "results earnings_release 业绩 業績 财报 財報 quartalszahlen",
    EventType.REGULATORY: "regulation 监管 監管",
    EventType.FINANCING: "offering 融资 融資 finanzierung",
    EventType.CONTRACT: "合同 合約 vertrag auftrag",
    EventType.PRODUCT: "launch product_launch 产品 產品 produkt",
    EventType.OWNERSHIP: "13d 13g sc_13d sc_13g stake 股权 股權 beteiligung",
    EventType.INSIDER_TRADE: "insider insider_trading insider_transaction form_4",
    EventType.RATING: "upgrade downgrade analyst_rating 评级 評級",
}
EVENT_TYPES = {word: kind for kind in EventType for word in names(f"{kind} {_TYPE_WORDS.get(kind, '')}")}
PRE_MARKET = names("pre-market pre before_open before_market_open before_market bmo 盘前 盤前 vorbörslich")

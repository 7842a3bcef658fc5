package timefmt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// language lists names in the form that newNameTable takes, without trailing
// dots. Weeks start on Monday.
type language struct{ months, weekdays, halfDays string }

// findLanguage ignores what follows the language in a tag: each language
// lists its regional spellings together.
func findLanguage(locale string) (language, error) {
	code := strings.ToLower(locale)
	if i := strings.IndexAny(code, "-_."); i > 0 {
		code = code[:i]
	}
	switch code {
	case "":
		code = "en"
	case "no":
		code = "nb"
	}
	known := languages()
	lang, ok := known[code]
	if !ok {
		return lang, fmt.Errorf("unknown locale %q: the languages are %s", locale, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	return lang, nil
}

func english() language {
	return language{
		"January,Jan|February,Feb|March,Mar|April,Apr|May|June,Jun|July,Jul|August,Aug|September,Sep,Sept|October,Oct|November,Nov|December,Dec",
		"Monday,Mon|Tuesday,Tue|Wednesday,Wed|Thursday,Thu|Friday,Fri|Saturday,Sat|Sunday,Sun",
		"AM|PM",
	}
}

// languages follows the Unicode CLDR, with both the form of a name that stands
// alone and the form inside a date, plus a few older abbreviations.
func languages() map[string]language {
	return map[string]language{
		"en": english(),
		"bg": {
			"януари,яну|февруари,фев|март,мар|април,апр|май|юни|юли|август,авг|септември,сеп|октомври,окт|ноември,ное|декември,дек",
			"понеделник,пн|вторник,вт|сряда,ср|четвъртък,чт|петък,пт|събота,сб|неделя,нд",
			"am|pm",
		},
		"ca": {
			"gener,gen|febrer,febr|març|abril,abr|maig|juny|juliol,jul|agost,ag|setembre,set|octubre,oct|novembre,nov|desembre,des",
			"dilluns,dl|dimarts,dt|dimecres,dc|dijous,dj|divendres,dv|dissabte,ds|diumenge,dg",
			"a. m|p. m",
		},
		"cs": {
			"leden,ledna,led|únor,února,úno|březen,března,bře|duben,dubna,dub|květen,května,kvě|červen,června,čvn|červenec,července,čvc|srpen,srpna,srp|září,zář|říjen,října,říj|listopad,listopadu,lis|prosinec,prosince,pro",
			"pondělí,po|úterý,út|středa,st|čtvrtek,čt|pátek,pá|sobota,so|neděle,ne",
			"dop|odp",
		},
		"da": {
			"januar,jan|februar,feb|marts,mar|april,apr|maj|juni,jun|juli,jul|august,aug|september,sep|oktober,okt|november,nov|december,dec",
			"mandag,man|tirsdag,tirs|onsdag,ons|torsdag,tors|fredag,fre|lørdag,lør|søndag,søn",
			"AM|PM",
		},
		"de": {
			"Januar,Jan,Jänner,Jän|Februar,Feb|März,Mär,Mrz|April,Apr|Mai|Juni,Jun|Juli,Jul|August,Aug|September,Sep,Sept|Oktober,Okt|November,Nov|Dezember,Dez",
			"Montag,Mo|Dienstag,Di|Mittwoch,Mi|Donnerstag,Do|Freitag,Fr|Samstag,Sa|Sonntag,So",
			"AM|PM",
		},
		"el": {
			"Ιανουαρίου,Ιαν,Ιανουάριος|Φεβρουαρίου,Φεβ,Φεβρουάριος|Μαρτίου,Μαρ,Μάρτιος|Απριλίου,Απρ,Απρίλιος|Μαΐου,Μαΐ,Μάιος|Ιουνίου,Ιουν,Ιούνιος|Ιουλίου,Ιουλ,Ιούλιος|Αυγούστου,Αυγ,Αύγουστος|Σεπτεμβρίου,Σεπ,Σεπτέμβριος|Οκτωβρίου,Οκτ,Οκτώβριος|Νοεμβρίου,Νοε,Νοέμβριος|Δεκεμβρίου,Δεκ,Δεκέμβριος",
			"Δευτέρα,Δευ|Τρίτη,Τρί|Τετάρτη,Τετ|Πέμπτη,Πέμ|Παρασκευή,Παρ|Σάββατο,Σάβ|Κυριακή,Κυρ",
			"π.μ|μ.μ",
		},
		"es": {
			"enero,ene|febrero,feb|marzo,mar|abril,abr|mayo,may|junio,jun|julio,jul|agosto,ago|septiembre,sept,sep,setiembre,set|octubre,oct|noviembre,nov|diciembre,dic",
			"lunes,lun|martes,mar|miércoles,mié|jueves,jue|viernes,vie|sábado,sáb|domingo,dom",
			"a. m,a.m|p. m,p.m",
		},
		"et": {
			"jaanuar,jaan|veebruar,veebr|märts|aprill,apr|mai|juuni|juuli|august,aug|september,sept|oktoober,okt|november,nov|detsember,dets",
			"esmaspäev,E|teisipäev,T|kolmapäev,K|neljapäev,N|reede,R|laupäev,L|pühapäev,P",
			"AM|PM",
		},
		"fi": {
			"tammikuu,tammikuuta,tammi,tammik|helmikuu,helmikuuta,helmi,helmik|maaliskuu,maaliskuuta,maalis,maalisk|huhtikuu,huhtikuuta,huhti,huhtik|toukokuu,toukokuuta,touko,toukok|kesäkuu,kesäkuuta,kesä,kesäk|heinäkuu,heinäkuuta,heinä,heinäk|elokuu,elokuuta,elo,elok|syyskuu,syyskuuta,syys,syysk|lokakuu,lokakuuta,loka,lokak|marraskuu,marraskuuta,marras,marrask|joulukuu,joulukuuta,joulu,jouluk",
			"maanantai,maanantaina,ma|tiistai,tiistaina,ti|keskiviikko,keskiviikkona,ke|torstai,torstaina,to|perjantai,perjantaina,pe|lauantai,lauantaina,la|sunnuntai,sunnuntaina,su",
			"ap|ip",
		},
		"fr": {
			"janvier,janv,jan|février,févr,fév|mars|avril,avr|mai|juin|juillet,juil,juill|août|septembre,sept|octobre,oct|novembre,nov|décembre,déc",
			"lundi,lun|mardi,mar|mercredi,mer|jeudi,jeu|vendredi,ven|samedi,sam|dimanche,dim",
			"AM,a.m|PM,p.m",
		},
		"hr": {
			"siječanj,siječnja,sij|veljača,veljače,velj|ožujak,ožujka,ožu|travanj,travnja,tra|svibanj,svibnja,svi|lipanj,lipnja,lip|srpanj,srpnja,srp|kolovoz,kolovoza,kol|rujan,rujna,ruj|listopad,listopada,lis|studeni,studenoga,stu|prosinac,prosinca,pro",
			"ponedjeljak,pon|utorak,uto|srijeda,sri|četvrtak,čet|petak,pet|subota,sub|nedjelja,ned",
			"AM|PM",
		},
		"hu": {
			"január,jan|február,febr|március,márc|április,ápr|május,máj|június,jún|július,júl|augusztus,aug|szeptember,szept|október,okt|november,nov|december,dec",
			"hétfő,H|kedd,K|szerda,Sze|csütörtök,Cs|péntek,P|szombat,Szo|vasárnap,V",
			"de|du",
		},
		"it": {
			"gennaio,gen|febbraio,feb|marzo,mar|aprile,apr|maggio,mag|giugno,giu|luglio,lug|agosto,ago|settembre,set|ottobre,ott|novembre,nov|dicembre,dic",
			"lunedì,lun|martedì,mar|mercoledì,mer|giovedì,gio|venerdì,ven|sabato,sab|domenica,dom",
			"AM|PM",
		},
		"ja": {
			"1月|2月|3月|4月|5月|6月|7月|8月|9月|10月|11月|12月",
			"月曜日,月|火曜日,火|水曜日,水|木曜日,木|金曜日,金|土曜日,土|日曜日,日",
			"午前|午後",
		},
		"ko": {
			"1월|2월|3월|4월|5월|6월|7월|8월|9월|10월|11월|12월",
			"월요일,월|화요일,화|수요일,수|목요일,목|금요일,금|토요일,토|일요일,일",
			"오전|오후",
		},
		"lt": {
			"sausis,sausio,saus|vasaris,vasario,vas|kovas,kovo,kov|balandis,balandžio,bal|gegužė,gegužės,geg|birželis,birželio,birž|liepa,liepos,liep|rugpjūtis,rugpjūčio,rugp|rugsėjis,rugsėjo,rugs|spalis,spalio,spal|lapkritis,lapkričio,lapkr|gruodis,gruodžio,gruod",
			"pirmadienis,pr|antradienis,an|trečiadienis,tr|ketvirtadienis,kt|penktadienis,pn|šeštadienis,št|sekmadienis,sk",
			"priešpiet|popiet",
		},
		"lv": {
			"janvāris,janv|februāris,febr|marts|aprīlis,apr|maijs|jūnijs,jūn|jūlijs,jūl|augusts,aug|septembris,sept|oktobris,okt|novembris,nov|decembris,dec",
			"Pirmdiena,Pirmd|Otrdiena,Otrd|Trešdiena,Trešd|Ceturtdiena,Ceturtd|Piektdiena,Piektd|Sestdiena,Sestd|Svētdiena,Svētd",
			"priekšp|pēcp",
		},
		"nb": {
			"januar,jan|februar,feb|mars,mar|april,apr|mai|juni,jun|juli,jul|august,aug|september,sep|oktober,okt|november,nov|desember,des",
			"mandag,man|tirsdag,tir|onsdag,ons|torsdag,tor|fredag,fre|lørdag,lør|søndag,søn",
			"a.m|p.m",
		},
		"nl": {
			"januari,jan|februari,feb|maart,mrt,maa|april,apr|mei|juni,jun|juli,jul|augustus,aug|september,sep|oktober,okt|november,nov|december,dec",
			"maandag,ma|dinsdag,di|woensdag,wo|donderdag,do|vrijdag,vr|zaterdag,za|zondag,zo",
			"a.m|p.m",
		},
		"pl": {
			"styczeń,stycznia,sty|luty,lutego,lut|marzec,marca,mar|kwiecień,kwietnia,kwi|maj,maja|czerwiec,czerwca,cze|lipiec,lipca,lip|sierpień,sierpnia,sie|wrzesień,września,wrz|październik,października,paź|listopad,listopada,lis|grudzień,grudnia,gru",
			"poniedziałek,pon|wtorek,wt|środa,śr|czwartek,czw|piątek,pt|sobota,sob|niedziela,niedz",
			"AM|PM",
		},
		"pt": {
			"janeiro,jan|fevereiro,fev|março,mar|abril,abr|maio,mai|junho,jun|julho,jul|agosto,ago|setembro,set|outubro,out|novembro,nov|dezembro,dez",
			"segunda-feira,seg,segunda|terça-feira,ter,terça|quarta-feira,qua,quarta|quinta-feira,qui,quinta|sexta-feira,sex,sexta|sábado,sáb|domingo,dom",
			"AM,a.m|PM,p.m",
		},
		"ro": {
			"ianuarie,ian|februarie,feb|martie,mar|aprilie,apr|mai|iunie,iun|iulie,iul|august,aug|septembrie,sept|octombrie,oct|noiembrie,nov|decembrie,dec",
			"luni,lun|marți,mar|miercuri,mie|joi|vineri,vin|sâmbătă,sâm|duminică,dum",
			"a.m|p.m",
		},
		"ru": {
			"январь,января,янв|февраль,февраля,февр,фев|март,марта,мар|апрель,апреля,апр|май,мая|июнь,июня,июн|июль,июля,июл|август,августа,авг|сентябрь,сентября,сент,сен|октябрь,октября,окт|ноябрь,ноября,нояб,ноя|декабрь,декабря,дек",
			"понедельник,пн|вторник,вт|среда,ср|четверг,чт|пятница,пт|суббота,сб|воскресенье,вс",
			"AM|PM",
		},
		"sk": {
			"január,januára,jan|február,februára,feb|marec,marca,mar|apríl,apríla,apr|máj,mája|jún,júna|júl,júla|august,augusta,aug|september,septembra,sep|október,októbra,okt|november,novembra,nov|december,decembra,dec",
			"pondelok,po|utorok,ut|streda,st|štvrtok,št|piatok,pi|sobota,so|nedeľa,ne",
			"AM|PM",
		},
		"sl": {
			"januar,jan|februar,feb|marec,mar|april,apr|maj|junij,jun|julij,jul|avgust,avg|september,sep|oktober,okt|november,nov|december,dec",
			"ponedeljek,pon|torek,tor|sreda,sre|četrtek,čet|petek,pet|sobota,sob|nedelja,ned",
			"dop|pop",
		},
		"sv": {
			"januari,jan|februari,feb|mars,mar|april,apr|maj|juni|juli|augusti,aug|september,sep|oktober,okt|november,nov|december,dec",
			"måndag,mån|tisdag,tis|onsdag,ons|torsdag,tors|fredag,fre|lördag,lör|söndag,sön",
			"fm|em",
		},
		"tr": {
			"Ocak,Oca|Şubat,Şub|Mart,Mar|Nisan,Nis|Mayıs,May|Haziran,Haz|Temmuz,Tem|Ağustos,Ağu|Eylül,Eyl|Ekim,Eki|Kasım,Kas|Aralık,Ara",
			"Pazartesi,Pzt|Salı,Sal|Çarşamba,Çar|Perşembe,Per|Cuma,Cum|Cumartesi,Cmt|Pazar,Paz",
			"ÖÖ|ÖS",
		},
		"uk": {
			"січень,січня,січ|лютий,лютого,лют|березень,березня,бер|квітень,квітня,квіт|травень,травня,трав|червень,червня,черв|липень,липня,лип|серпень,серпня,серп|вересень,вересня,вер|жовтень,жовтня,жовт|листопад,листопада,лист|грудень,грудня,груд",
			"понеділок,пн|вівторок,вт|середа,ср|четвер,чт|пʼятниця,п'ятниця,п’ятниця,пт|субота,сб|неділя,нд",
			"дп|пп",
		},
		"zh": {
			"一月,1月|二月,2月|三月,3月|四月,4月|五月,5月|六月,6月|七月,7月|八月,8月|九月,9月|十月,10月|十一月,11月|十二月,12月",
			"星期一,周一,週一|星期二,周二,週二|星期三,周三,週三|星期四,周四,週四|星期五,周五,週五|星期六,周六,週六|星期日,周日,週日",
			"上午|下午",
		},
	}
}

"""Common abbreviations and units, most of which espeak-ng would spell out.

An abbreviation whose reading ends in a dot may end a sentence. A unit is read after a number, as
singular/plural. Among the units are also the words for a minus sign, a range, and 1 before a unit,
which a feminine singular has in its own form.
"""

ABBREVIATIONS = {
    "de": """
        z. B.=zum Beispiel, d. h.=das heißt, u. a.=unter anderem, z. T.=zum Teil, v. a.=vor allem
        u. U.=unter Umständen, i. d. R.=in der Regel, o. Ä.=oder Ähnliches., v. Chr.=vor Christus.
        n. Chr.=nach Christus., bzw.=beziehungsweise, usw.=und so weiter., etc.=et cetera.
        ca.=zirka, evtl.=eventuell, ggf.=gegebenenfalls, inkl.=inklusive, zzgl.=zuzüglich
        vgl.=vergleiche, bzgl.=bezüglich, bspw.=beispielsweise, Dr.=Doktor, Prof.=Professor
        Hr.=Herr, Nr.=Nummer, Str.=Straße, St.=Sankt, Tel.=Telefon, Abb.=Abbildung, Abs.=Absatz
        Kap.=Kapitel, Jh.=Jahrhundert., MwSt.=Mehrwertsteuer., Feb.=Februar, Apr.=April
        Aug.=August, Sept.=September, Okt.=Oktober, Nov.=November, Dez.=Dezember
    """,
    "es": """
        Sr.=señor, Sra.=señora, Srta.=señorita, Sres.=señores, Dr.=doctor, Dra.=doctora, Dña.=doña
        Prof.=profesor, Lic.=licenciado, Ing.=ingeniero, Sta.=santa, Sto.=santo, Ud.=usted.
        Uds.=ustedes., Vd.=usted., etc.=etcétera., p. ej.=por ejemplo, aprox.=aproximadamente.
        pág.=página, págs.=páginas, núm.=número, n.º=número, nº=número, art.=artículo
        cap.=capítulo, tel.=teléfono, avda.=avenida, av.=avenida, EE. UU.=Estados Unidos.
        a. C.=antes de Cristo., d. C.=después de Cristo., a. m.=a eme., p. m.=pe eme.
    """,
    "fr": """
        M.=monsieur, MM.=messieurs, Mme=madame, Mmes=mesdames, Mlle=mademoiselle, Dr=docteur
        Pr=professeur, St=saint, Ste=sainte, etc.=et cetera., p. ex.=par exemple, env.=environ
        c.-à-d.=c'est-à-dire, cf.=confer, n°=numéro, nº=numéro, tél.=téléphone, av.=avenue
        bd=boulevard, av. J.-C.=avant Jésus-Christ., apr. J.-C.=après Jésus-Christ.
    """,
    "it": """
        sig.=signor, sig.ra=signora, sig.na=signorina, dott.=dottor, dott.ssa=dottoressa
        prof.=professor, prof.ssa=professoressa, avv.=avvocato, ing.=ingegner, ecc.=eccetera.
        ad es.=ad esempio, p. es.=per esempio, pag.=pagina, tel.=telefono, ca.=circa
        a. C.=avanti Cristo., d. C.=dopo Cristo.
    """,
    "nl": """
        dhr.=de heer, mevr.=mevrouw, dr.=dokter, prof.=professor, bijv.=bijvoorbeeld, nr.=nummer
        bv.=bijvoorbeeld, enz.=enzovoort., etc.=et cetera., o. a.=onder andere, ca.=circa
        d. w. z.=dat wil zeggen, m. b. t.=met betrekking tot, i. p. v.=in plaats van
        blz.=bladzijde, incl.=inclusief, excl.=exclusief, tel.=telefoon
    """,
    "pt": """
        Sr.=senhor, Sra.=senhora, Srta.=senhorita, Dr.=doutor, Dra.=doutora, Prof.=professor
        Profa.=professora, etc.=etcétera., p. ex.=por exemplo, aprox.=aproximadamente.
        pág.=página, n.º=número, nº=número, av.=avenida, tel.=telefone, a. C.=antes de Cristo.
        d. C.=depois de Cristo.
    """,
}
UNITS = {
    "de": """
        minus=minus, range=bis, one=ein, km/h=Kilometer pro Stunde, km=Kilometer, m=Meter
        cm=Zentimeter, mm=Millimeter, m²=Quadratmeter, kg=Kilogramm, g=Gramm, mg=Milligramm
        l=Liter, ml=Milliliter, °C=Grad Celsius, €=Euro, $=Dollar, %=Prozent
        Uhr=Uhr, Euro=Euro, Mio.=eine Million/Millionen, Mrd.=eine Milliarde/Milliarden
        Std.=eine Stunde/Stunden, Min.=eine Minute/Minuten
    """,
    "es": """
        minus=menos, range=a, one=un, km/h=kilómetro por hora/kilómetros por hora
        km=kilómetro/kilómetros, m=metro/metros, cm=centímetro/centímetros, g=gramo/gramos
        mm=milímetro/milímetros, m²=metro cuadrado/metros cuadrados, kg=kilogramo/kilogramos
        l=litro/litros, ml=mililitro/mililitros, min=minuto/minutos, h=una hora/horas
        °C=grado centígrado/grados centígrados, €=euro/euros, $=dólar/dólares
    """,
    "fr": """
        minus=moins, range=à, one=un, km/h=kilomètres heure, km=kilomètres, m=mètres
        cm=centimètres, mm=millimètres, m²=mètres carrés, kg=kilogrammes, g=grammes, l=litres
        ml=millilitres, °C=degrés Celsius, €=euros, $=dollars
    """,
    "it": """
        minus=meno, range=a, one=un, km/h=chilometro orario/chilometri orari, m=metro/metri
        km=chilometro/chilometri, cm=centimetro/centimetri, mm=millimetro/millimetri, €=euro
        kg=chilogrammo/chilogrammi, g=grammo/grammi, l=litro/litri, °C=grado/gradi
        $=dollaro/dollari
    """,
    "nl": """
        minus=min, range=tot, one=één, km/u=kilometer per uur, km=kilometer, m=meter, g=gram
        cm=centimeter, mm=millimeter, kg=kilogram, l=liter, °C=graad Celsius/graden Celsius
    """,
    "pt": """
        minus=menos, range=a, one=um, km/h=quilômetro por hora/quilômetros por hora
        km=quilômetro/quilômetros, m=metro/metros, cm=centímetro/centímetros, g=grama/gramas
        kg=quilo/quilos, l=litro/litros, °C=grau Celsius/graus Celsius, €=euro/euros
        $=dólar/dólares, R$=real/reais
    """,
}
